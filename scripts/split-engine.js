// Cuts the wasm module in two, so that a bundle with no administrator's function leaves their code out.
//
// The core is a module that runs alone. The extension imports the core's memory, tables and
// functions, and starting it fills in the data and the table entries that the core left empty.
// Nothing moves, so every address and function pointer means the same in both.
//
// Binaryen's own wasm-split is not in its npm package, and leaves all data and table entries in the core.
import binaryen from "binaryen";

/** @typedef {import("./linker-map.js").Section} Section */
/** @typedef {{ offset: number, data: Uint8Array }} Segment */
/**
 * @typedef {object} Extension What goes in it.
 * @property {(name: string) => boolean} hasExport
 * @property {Section[]} sections The functions and data that only those exports reach.
 */

const CORE = "core";
const STACK_POINTER = "__stack_pointer";
/** The table through which the core's exports forward calls to the extension. */
const FORWARDS = "forwards";
const NO_MAXIMUM = -1;

// The names of functions are how the two pieces and the linker's map agree.
binaryen.setDebugInfo(true);

/** @type {<T>(length: number, item: (index: number) => T) => T[]} */
const list = (length, item) => Array.from({ length }, (_, index) => item(index));

/** @param {binaryen.Module} module */
const functionsOf = (module) =>
  list(module.getNumFunctions(), (index) => binaryen.getFunctionInfo(module.getFunctionByIndex(index)));

/** @param {binaryen.Module} module */
const exportsOf = (module) =>
  list(module.getNumExports(), (index) => binaryen.getExportInfo(module.getExportByIndex(index)));

/**
 * @param {binaryen.Module} module
 * @returns {Segment[]}
 */
function dataOf(module) {
  // Binaryen's declarations still have the former names of these two methods.
  const { getNumDataSegments, getDataSegmentInfo } = /** @type {any} */ (module);
  return list(getNumDataSegments(), (index) => {
    const { offset, data } = getDataSegmentInfo(module.getDataSegmentByIndex(index));
    return { offset, data: new Uint8Array(data) };
  });
}

/**
 * @param {binaryen.Module} module
 * @param {Segment[]} segments
 */
function setData(module, segments) {
  const placed = segments.map(({ offset, data }) => ({ offset: module.i32.const(offset), data }));
  module.setMemory(module.getMemoryInfo().initial, NO_MAXIMUM, null, placed);
}

/**
 * The parts of the segments that lie in the sections, as views of the same bytes.
 * @param {Segment[]} segments
 * @param {Section[]} sections
 * @returns {Segment[]}
 */
function dataIn(segments, sections) {
  return segments.flatMap(({ offset, data }) =>
    sections
      .filter(({ address }) => address >= offset && address < offset + data.length)
      .map(({ address, size }) => ({
        offset: address,
        data: data.subarray(address - offset, address - offset + size),
      })),
  );
}

/**
 * Empties the table of function pointers, and returns what it held.
 * @param {binaryen.Module} module
 */
function takePointers(module) {
  const { name, table, offset, data } = binaryen.getElementSegmentInfo(module.getElementSegmentByIndex(0));
  module.removeElementSegment(name);
  const first = /** @type {binaryen.ConstInfo} */ (binaryen.getExpressionInfo(offset)).value;
  return { table, first: Number(first), targets: data };
}

/**
 * @param {Uint8Array} whole
 * @param {Extension} extension
 * @param {string[]} shared The functions that the extension imports. Each is exported under its index.
 * @returns {binaryen.Module}
 */
function coreOf(whole, { hasExport, sections }, shared) {
  const core = binaryen.readBinary(whole);

  const { table, first, targets } = takePointers(core);
  const moved = new Set(sections.map(({ name }) => name));
  core.addFunction("absent", binaryen.none, binaryen.none, [], core.unreachable());
  const kept = targets.map((target) => (moved.has(target) ? "absent" : target));
  core.addActiveElementSegment(table, "pointers", kept, core.i32.const(first));

  const segments = dataOf(core);
  for (const { data } of dataIn(segments, sections)) data.fill(0);
  setData(core, segments);

  // The glue knows only the core, so that keeps every export.
  const forwarded = exportsOf(core).filter(({ name }) => hasExport(name));
  core.addTable(FORWARDS, forwarded.length, forwarded.length);
  for (const [slot, { name, value }] of forwarded.entries()) {
    const { params, results } = binaryen.getFunctionInfo(core.getFunction(value));
    const operands = binaryen.expandType(params).map((type, index) => core.local.get(index, type));
    const call = core.call_indirect(FORWARDS, core.i32.const(slot), operands, params, results);
    core.addFunction(`forward ${name}`, params, results, [], call);
    core.removeExport(name);
    core.addFunctionExport(`forward ${name}`, name);
  }

  for (const name of [table, FORWARDS]) core.addTableExport(name, `table ${name}`);
  core.addGlobalExport(STACK_POINTER, STACK_POINTER);
  for (const [index, name] of shared.entries()) core.addFunctionExport(name, `${index}`);
  core.runPasses(["remove-unused-module-elements"]);
  return core;
}

/**
 * @param {Uint8Array} whole
 * @param {Extension} extension
 * @param {binaryen.Module} core
 * @returns {{ module: binaryen.Module, shared: string[] }}
 */
function extensionOf(whole, { hasExport, sections }, core) {
  const module = binaryen.readBinary(whole);

  const { table, first, targets } = takePointers(module);
  const moved = new Set(sections.map(({ name }) => name));
  for (const [index, target] of targets.entries()) {
    if (!moved.has(target)) continue;
    module.addActiveElementSegment(table, `pointer ${index}`, [target], module.i32.const(first + index));
  }

  setData(module, dataIn(dataOf(module), sections));

  const exports = exportsOf(module);
  const forwarded = exports.filter(({ name }) => hasExport(name)).map(({ value }) => value);
  for (const { name } of exports) module.removeExport(name);
  module.addTable(FORWARDS, forwarded.length, forwarded.length);
  module.addActiveElementSegment(FORWARDS, FORWARDS, forwarded, module.i32.const(0));

  for (const { kind, name, value } of exportsOf(core)) {
    if (kind === binaryen.ExternalMemory) module.addMemoryImport(value, CORE, name);
    if (kind === binaryen.ExternalTable) module.addTableImport(value, CORE, name);
  }
  module.addGlobalImport(STACK_POINTER, CORE, STACK_POINTER, binaryen.i32, true);

  // The glue gives its own functions only to the core, so those come by way of it too.
  const inCore = new Set(functionsOf(core).map(({ name }) => name));
  const imported = functionsOf(module).filter(({ name, base }) => base || inCore.has(name));
  for (const { name, params, results } of imported) {
    module.removeFunction(name);
    module.addFunctionImport(name, CORE, name, params, results);
  }
  module.runPasses(["remove-unused-module-elements"]);

  const shared = functionsOf(module).filter(({ base }) => base);
  for (const [index, { name, params, results }] of shared.entries()) {
    module.addFunctionImport(name, CORE, `${index}`, params, results);
  }
  return { module, shared: shared.map(({ name }) => name) };
}

/**
 * @param {Uint8Array} whole A module whose functions still have the linker's names.
 * @param {Extension} extension
 * @returns {{ core: Uint8Array, extension: Uint8Array }}
 */
export function split(whole, extension) {
  const { module, shared } = extensionOf(whole, extension, coreOf(whole, extension, []));
  return { core: coreOf(whole, extension, shared).emitBinary(), extension: module.emitBinary() };
}
