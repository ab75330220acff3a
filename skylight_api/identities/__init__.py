"""Works out which vessel sent each position.

A sender is an MMSI or a tracker's text id. Most senders are one vessel, but numbers are shared
and reassigned, and some senders are no vessel at all. `tracks` divides one day of a sender's
fixes into tracks, and `register` joins all the days' tracks into vessels. Both are pure functions
of the stored rows, so the order of loads cannot matter.
"""
