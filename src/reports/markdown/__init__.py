"""Markdown: the whole report as a document, and a short form that fits a comment."""
