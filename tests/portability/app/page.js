import * as toolrank from "toolrank";
import { show } from "./show.js";

show(toolrank);
