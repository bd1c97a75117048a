export { changesBetween, edit } from "./edit.js";
