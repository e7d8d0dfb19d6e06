"""The single-cell methods by name. Importing it loads nothing heavy."""

from enum import StrEnum


class CellMethod(StrEnum):
    CHANKONG_BAYES = "chankong-bayes"
    CHANKONG_LDA = "chankong-lda"
    CHANKONG_KNN = "chankong-knn"
    CHANKONG_ANN = "chankong-ann"
    CHANKONG_SVM = "chankong-svm"
    CAMARGO_KNN = "camargo-knn"
    CAMARGO_SVM = "camargo-svm"
    DEVARAJ_SMEARNET = "devaraj-smearnet"
    SU_BAYES = "su-bayes"
    SU_C45 = "su-c45"
    SU_LR = "su-lr"
    DINOV2 = "dinov2"

    @property
    def family(self) -> str:
        """Methods of one family describe a cell in the same way."""
        return self.partition("-")[0]

    @property
    def classifier(self) -> str:
        return self.partition("-")[2]
