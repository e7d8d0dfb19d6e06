"""The name of every measurement that is stored with a cell. Importing it loads nothing heavy."""

SHAPE_FEATURES = (
    "area_um2",
    "distance_um",
    "sigma_um",
    "roundness",
    "sides",
    "circularity",
    "convexity",
    "contour_length_um",
    "compactness",
    "diameter_um",
    "radius_um",
    "rectangularity",
    "m11_um4",
    "m20_um4",
    "m02_um4",
    "ia_um4",
    "ib_um4",
    "anisometry",
    "bulkiness",
    "structure_factor",
)
TEXTURE_FEATURES = (
    "mean",
    "deviation",
    "entropy",
    "anisotropy",
    "energy",
    "correlation",
    "homogeneity",
    "contrast",
)
NUCLEAR_FEATURES = SHAPE_FEATURES + TEXTURE_FEATURES
"""The 28 of Su et al. (2016)."""

CONTEXT_FEATURES = (
    "density_od",
    "peak_od",
    "iod_um2",
    "edge_od",
    "redness",
    "yellowness",
    "ring_od",
    "ring_spread_od",
    "cytoplasm_um",
    "crowding",
    "relative_area",
    "relative_density",
)
"""An object's stain and surroundings; docs/method.md defines them."""

FEATURES = NUCLEAR_FEATURES + CONTEXT_FEATURES
