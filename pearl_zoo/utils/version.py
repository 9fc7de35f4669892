"""The release, for the build and for the files that we write."""

VERSION = "0.3.0"
