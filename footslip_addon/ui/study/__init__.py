"""The Study panel and its operators."""
