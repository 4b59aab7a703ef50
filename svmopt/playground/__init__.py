"""The page that `svmopt playground` serves. Nothing in here is public."""
