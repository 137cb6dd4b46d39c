"""EASE (Steck, WWW 2019) and its higher-order form (Steck and Liang, RecSys 2021)."""
