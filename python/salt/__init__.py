"""The parts of Salt's Python interface that trees and scripts use, answered by Brine."""
import sys

from _brine.imports import BuiltIns, submodules_of

sys.meta_path.append(BuiltIns())
__getattr__ = submodules_of(__name__)
