"""The servicers. A method converts, calls one operation, and converts back."""
