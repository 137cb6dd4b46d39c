"""GLocal-K (Han, Lim, Long, Burgstaller and Poon, CIKM 2021)."""
