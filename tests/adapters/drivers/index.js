// Each driver starts a conversation, saves it as bytes, and resumes it with nothing else in hand.
export const FRAMEWORKS = ["langchain", "ai", "openai"];

export async function driversOf(framework) {
  return (await import(`./${framework}.js`)).drivers;
}
