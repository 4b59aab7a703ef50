"""What the engines and the reference share. Nothing here is trusted by the checker."""
