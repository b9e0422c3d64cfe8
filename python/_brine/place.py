"""Where this installation is. Brine appends the real values when it hands the file out."""
BRIDGE = ["brine-python", "--serve"]
SALT_VERSION = "3006.0"
