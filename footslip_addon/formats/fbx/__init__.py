"""FBX 7, binary or ASCII. A file is written by changing curves in its own tree of records."""
