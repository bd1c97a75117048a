import * as toolrank from "./node_modules/toolrank/pkg/dist/index.js";
import { show } from "./show.js";

show(toolrank);
