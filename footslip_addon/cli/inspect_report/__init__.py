"""The HTML page that `inspect --report` writes."""
