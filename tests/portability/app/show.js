import { probe } from "./probe.js";

export async function show(toolrank) {
  const result = await probe(toolrank).catch((error) => ({ thrown: error.message }));
  document.body.append(
    Object.assign(document.createElement("output"), { textContent: JSON.stringify(result) }),
  );
}
