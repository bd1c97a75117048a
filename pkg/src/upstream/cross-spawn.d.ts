declare module "cross-spawn" {
  /** Node's `spawn`, which on Windows also finds and starts a batch file such as `npx.cmd`. */
  export { spawn as default } from "node:child_process";
}
