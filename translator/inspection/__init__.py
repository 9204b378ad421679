"""Attention traces, and the questions asked of them. Everything here returns data; `views` draws it."""
