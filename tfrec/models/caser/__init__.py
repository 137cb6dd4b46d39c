"""Caser (Tang and Wang, WSDM 2018)."""
