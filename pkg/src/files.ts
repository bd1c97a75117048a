export { fileStore } from "./stores/files/store.js";
