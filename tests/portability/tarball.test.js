// Packs and installs the package once, for every test of what users get.
import { rmSync } from "node:fs";
import { join } from "node:path";
import { after, describe } from "node:test";
import { installPackages, root } from "../../scripts/shell.js";
import { alone, footprint } from "./alone.js";
import { browsers } from "./browsers.js";
import { contents } from "./contents.js";
import { install, newProject, succeed } from "./project.js";
import { servers } from "./servers.js";
import { testRunners } from "./test-runners.js";
import { types, typesAlone } from "./types.js";

await installPackages("tests/portability");

const folder = newProject();
after(() => rmSync(folder, { recursive: true, force: true }));
const packing = ["pack", "--json", "--ignore-scripts", "--pack-destination", folder];
const [{ filename, files }] = JSON.parse((await succeed("npm", packing, { cwd: root })).stdout);
const tarball = join(folder, filename);
const installation = await install(folder, tarball);

describe("what an install brings", () => footprint(folder, installation));
describe("with nothing else installed", () => alone(folder));
describe("the types with nothing else installed", () => typesAlone(folder));
describe("server runtimes", () => servers(folder));
describe("browsers and bundlers", () => browsers(folder));
describe("test runners", () => testRunners(folder));
describe("the package", () =>
  contents(
    folder,
    tarball,
    files.map(({ path }) => path),
  ));
describe("the types", () => types(folder));
