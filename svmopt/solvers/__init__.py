"""The driver, and a folder for each method. `common` holds what the methods share."""
