"""The live page's server. server.py listens, access.py says who may ask, and app.py answers."""
