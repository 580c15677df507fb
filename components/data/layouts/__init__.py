"""Recognising a data set from its folder and file names alone; no file is opened.

`names` knows what words mean, `entries` gives each file a role, `matching` joins the files of a
scene, and `scanning` decides which layout they amount to.
"""

from components.data.layouts.folder_pairs import pair_by_name
from components.data.layouts.result import LAYOUTS, Scan, Scene
from components.data.layouts.scanning import scan

__all__ = ["LAYOUTS", "Scan", "Scene", "pair_by_name", "scan"]
