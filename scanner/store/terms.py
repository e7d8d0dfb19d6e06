"""The words that people record, after the Bethesda System (2014). Nothing heavy is loaded."""

from enum import StrEnum


class Role(StrEnum):
    TECHNICIAN = "technician"
    PATHOLOGIST = "pathologist"
    ADMIN = "admin"


class Verdict(StrEnum):
    """The gravest first."""

    ABNORMAL = "abnormal"
    UNSURE = "unsure"
    BENIGN = "benign"
    NOT_A_CELL = "not-a-cell"


class Grade(StrEnum):
    """Of one abnormal cell."""

    ASC_US = "ASC-US"
    LSIL = "LSIL"
    ASC_H = "ASC-H"
    HSIL = "HSIL"
    CARCINOMA = "carcinoma"
    GLANDULAR = "glandular"


class Adequacy(StrEnum):
    SATISFACTORY = "satisfactory"
    UNSATISFACTORY = "unsatisfactory"
    REJECTED = "rejected"


class Category(StrEnum):
    NILM = "NILM"
    ASC_US = "ASC-US"
    ASC_H = "ASC-H"
    LSIL = "LSIL"
    HSIL = "HSIL"
    SCC = "SCC"
    AGC = "AGC"
    AGC_NEOPLASTIC = "AGC-FN"
    AIS = "AIS"
    ADENOCARCINOMA = "adenocarcinoma"
    OTHER_MALIGNANT = "other-malignant"


class Examined(StrEnum):
    GALLERY = "gallery"
    WHOLE_IMAGE = "whole-image"
    GLASS = "glass"


WORDING: dict[str, str] = {
    Adequacy.SATISFACTORY: "Satisfactory for evaluation",
    Adequacy.UNSATISFACTORY: "Processed and examined, but unsatisfactory for evaluation",
    Adequacy.REJECTED: "Rejected, not processed",
    Category.NILM: "Negative for intraepithelial lesion or malignancy (NILM)",
    Category.ASC_US: "Atypical squamous cells of undetermined significance (ASC-US)",
    Category.ASC_H: "Atypical squamous cells, cannot exclude HSIL (ASC-H)",
    Category.LSIL: "Low-grade squamous intraepithelial lesion (LSIL)",
    Category.HSIL: "High-grade squamous intraepithelial lesion (HSIL)",
    Category.SCC: "Squamous cell carcinoma",
    Category.AGC: "Atypical glandular cells (AGC)",
    Category.AGC_NEOPLASTIC: "Atypical glandular cells, favor neoplastic",
    Category.AIS: "Endocervical adenocarcinoma in situ (AIS)",
    Category.ADENOCARCINOMA: "Adenocarcinoma",
    Category.OTHER_MALIGNANT: "Other malignant neoplasm",
    Examined.GALLERY: "Gallery",
    Examined.WHOLE_IMAGE: "Whole image",
    Examined.GLASS: "Glass slide",
}
