"""A fitted classifier as an ONNX file, which runs without the library that fitted it."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto, helper
from skl2onnx import convert_sklearn
from skl2onnx.algebra.onnx_ops import (
    OnnxArgMax,
    OnnxConcat,
    OnnxLinearRegressor,
    OnnxNeg,
    OnnxSoftmax,
    OnnxSVMRegressor,
)
from skl2onnx.common.data_types import FloatTensorType
from sklearn.base import BaseEstimator
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.multiclass import OneVsRestClassifier

from scanner.classifiers.c45 import C45Classifier
from scanner.classifiers.tree import LEAF, Tree

_OPSET = 18
_OPSETS = {"": _OPSET, "ai.onnx.ml": 3}


def export(estimator: Any, rows: NDArray[np.float32]) -> bytes:
    """`rows` are a few of those that it was fitted on."""
    if isinstance(estimator, C45Classifier):
        return _export_tree(estimator.tree_, rows.shape[1])
    if isinstance(estimator, BaseEstimator):
        with warnings.catch_warnings(action="ignore", category=FutureWarning):
            file = convert_sklearn(
                estimator,
                "classifier",
                [("rows", FloatTensorType([None, rows.shape[1]]))],
                target_opset=_OPSETS,
                options={"zipmap": False},
                custom_conversion_functions=_CORRECTED,
            )
        return bytes(file.SerializeToString())

    import torch

    from scanner.training.networks import export_onnx

    return export_onnx(estimator.to(memory_format=torch.contiguous_format), torch.from_numpy(rows))


def _convert_lda(scope: Any, operator: Any, container: Any) -> None:
    lda = operator.raw_operator
    weights, intercepts = lda.coef_, lda.intercept_
    if len(weights) == 1:
        weights, intercepts = np.vstack([0 * weights, weights]), np.append(0, intercepts)
    scores = OnnxLinearRegressor(
        *operator.inputs,
        coefficients=weights.ravel().tolist(),
        intercepts=intercepts.tolist(),
        targets=len(weights),
    )
    _conclude(scores, scope, operator, container)


def _convert_one_against_all(scope: Any, operator: Any, container: Any) -> None:
    margins = [
        OnnxSVMRegressor(
            *operator.inputs,
            kernel_type=svm.kernel.upper(),
            kernel_params=[float(svm.gamma), float(svm.coef0), float(svm.degree)],
            n_supports=len(svm.support_),
            support_vectors=svm.support_vectors_.ravel().tolist(),
            coefficients=svm.dual_coef_.ravel().tolist(),
            rho=svm.intercept_.tolist(),
        )
        for svm in operator.raw_operator.estimators_
    ]
    if len(margins) == 1:
        margins.insert(0, OnnxNeg(margins[0], op_version=_OPSET))
    _conclude(OnnxConcat(*margins, axis=1, op_version=_OPSET), scope, operator, container)


def _conclude(scores: Any, scope: Any, operator: Any, container: Any) -> None:
    number, chances = operator.outputs
    best = OnnxArgMax(scores, axis=1, keepdims=0, op_version=_OPSET, output_names=[number])
    best.add_to(scope, container)
    OnnxSoftmax(scores, op_version=_OPSET, output_names=[chances]).add_to(scope, container)


_CORRECTED = {
    LinearDiscriminantAnalysis: _convert_lda,
    OneVsRestClassifier: _convert_one_against_all,
}
"""skl2onnx 1.20 doubles a two-class LDA's log-odds, and negates these SVMs' margins."""


def _export_tree(tree: Tree, width: int) -> bytes:
    nodes, tests = np.arange(len(tree.feature)), tree.feature != LEAF
    chances = tree.cases[~tests] / tree.cases[~tests].sum(axis=1, keepdims=True)
    leaves, classes = np.meshgrid(nodes[~tests], range(chances.shape[1]), indexing="ij")
    attributes = {
        "nodes_treeids": 0 * nodes,
        "nodes_nodeids": nodes,
        "nodes_modes": np.where(tests, "BRANCH_LEQ", "LEAF"),
        "nodes_featureids": tests * tree.feature,
        "nodes_values": np.where(tests, tree.threshold, 0.0),
        "nodes_truenodeids": tests * (nodes + 1),
        "nodes_falsenodeids": tests * tree.above,
        "target_treeids": 0 * leaves,
        "target_nodeids": leaves,
        "target_ids": classes,
        "target_weights": chances,
    }
    node = helper.make_node(
        "TreeEnsembleRegressor",
        ["rows"],
        ["chances"],
        domain="ai.onnx.ml",
        n_targets=chances.shape[1],
        **{name: values.ravel().tolist() for name, values in attributes.items()},
    )
    rows = helper.make_tensor_value_info("rows", TensorProto.FLOAT, [None, width])
    output = helper.make_tensor_value_info("chances", TensorProto.FLOAT, [None, chances.shape[1]])
    graph = helper.make_graph([node], "classifier", [rows], [output])
    opsets = [helper.make_opsetid(*each) for each in _OPSETS.items()]
    return helper.make_model_gen_version(graph, opset_imports=opsets).SerializeToString()
