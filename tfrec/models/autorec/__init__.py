"""AutoRec (Sedhain, Menon, Sanner and Xie, WWW 2015)."""
