import * as toolrank from "toolrank";
import { probe } from "./probe.js";

probe(toolrank).then((result) => console.log(JSON.stringify(result)));
