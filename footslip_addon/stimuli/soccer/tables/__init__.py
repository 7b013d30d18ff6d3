"""Tables of tracks, as trackers, converters and spreadsheets write them."""
