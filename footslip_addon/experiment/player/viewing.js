// The display's calibration, and the size that it gives the clips.

export const LEAST_SHARE = 0.9; // of the width that a study asks for, to which clips may shrink

let calibration = null; // `pixels_per_mm` and `distance_mm`, with the `display` that they are of

// Another screen, or another zoom, has pixels of another size.
export const thisDisplay = () => [screen.width, screen.height, devicePixelRatio].join();

export const useCalibration = (found) => (calibration = found);
export const isCalibrated = () => calibration?.display === thisDisplay();

// The scale at which the study's widest clip spans its `degrees`. Null if clips keep their size.
export function wantedScale({ degrees, layouts }) {
  if (!degrees || !isCalibrated()) return null;
  const clips = layouts.flatMap(({ clips, references }) => [...clips, ...references]);
  const millimetres = 2 * calibration.distance_mm * Math.tan((degrees * Math.PI) / 360);
  return (millimetres * calibration.pixels_per_mm) / Math.max(...clips.map(({ width }) => width));
}

// What is stored with a trial, which was shown at `pixel_ratio`.
export function viewingRecord({ pixel_ratio }) {
  const fullscreen = Number(Boolean(document.fullscreenElement));
  if (!calibration) return { fullscreen };
  const zoom = pixel_ratio / calibration.pixel_ratio;
  return { fullscreen, pixels_per_mm: calibration.pixels_per_mm / zoom, distance_mm: calibration.distance_mm };
}
