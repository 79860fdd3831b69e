"""The folders of trained weights that ship. Each has its model card."""

from pathlib import Path

RQC = Path(__file__).with_name("reflectory-rqc")
RQC_WITHOUT_MSRP = RQC.with_name("reflectory-rqc-no-msrp")
NLI = RQC.with_name("reflectory-nli")
PAIR = RQC.with_name("reflectory-pair")
SCREEN = RQC.with_name("reflectory-screen")
