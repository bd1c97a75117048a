import { times } from "../harness.js";

/**
 * A ratio's table cells: the ratio, its target, and whether it holds.
 * @param {number} ratio
 * @param {number} least
 * @param {number} [aim]
 * @returns {string[]}
 */
export function against(ratio, least, aim) {
  const target = aim === undefined ? `${least}x` : `${least}x, aim ${aim}x`;
  return [times(ratio), target, ratio >= least ? "met" : "MISSED"];
}
