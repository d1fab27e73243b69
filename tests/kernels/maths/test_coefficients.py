import subprocess
import sys
from pathlib import Path

FOLDER = Path(__file__).resolve().parents[3] / "kernels" / "maths"


def test_the_script_reproduces_the_coefficients():
    printed = subprocess.check_output([sys.executable, FOLDER / "fit.py"], text=True)
    assert printed == (FOLDER / "coefficients.h").read_text()
