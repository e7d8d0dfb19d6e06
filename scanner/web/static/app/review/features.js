// The stored features in a cytologist's words. docs/method.md defines them.

import { capital } from "../format.js";

const UNITS = { um: "µm", um2: "µm²", um4: "µm⁴", od: "OD" };
const NAMES = {
  area_um2: "Nuclear area",
  distance_um: "Mean radius",
  sigma_um: "Spread of the radius",
  radius_um: "Enclosing radius",
  contour_length_um: "Perimeter",
  m11_um4: "Moment M11",
  m20_um4: "Moment M20",
  m02_um4: "Moment M02",
  ia_um4: "Major moment",
  ib_um4: "Minor moment",
  anisometry: "Elongation",
  mean: "Mean grey level",
  deviation: "Spread of grey",
  entropy: "Chromatin entropy",
  anisotropy: "Skew of grey",
  energy: "Texture energy",
  correlation: "Texture correlation",
  homogeneity: "Texture evenness",
  contrast: "Texture contrast",
  density_od: "Stain density",
  peak_od: "Darkest stain",
  iod_um2: "Total stain",
  edge_od: "Edge contrast",
  ring_od: "Cytoplasm density",
  ring_spread_od: "Cytoplasm spread",
  cytoplasm_um: "Cytoplasm width",
};

const unitOf = (feature) => UNITS[feature.split("_").at(-1)];

export function featureName(feature) {
  const words = feature.split("_").slice(0, unitOf(feature) ? -1 : undefined);
  return NAMES[feature] ?? capital(words.join(" "));
}

export function featureValue(feature, value) {
  const digits = value.toLocaleString("en", { maximumSignificantDigits: 3 });
  return `${digits} ${unitOf(feature) ?? ""}`.trim();
}
