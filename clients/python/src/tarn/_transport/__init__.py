"""Talks to Tarn: JSON over HTTP, and sending a commit until its outcome is known."""
