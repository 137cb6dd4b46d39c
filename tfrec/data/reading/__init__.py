"""How users' files become events. `tfrec.data.readers` is the way in.

`sources` makes a `Table`, `roles` says which column is which, and `events` reads those columns. A step that
the file leaves unsure raises a `Doubt` with its best reading, and `settling` gathers them into one message.
"""
