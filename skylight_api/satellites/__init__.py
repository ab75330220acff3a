"""Matches satellite detections to AIS tracks. It is all arithmetic, and reads nothing."""
