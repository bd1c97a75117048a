/** The end of an approval's id: enough for a person to tell it from the others that wait. */
export function shortId(approvalId: string): string {
  return approvalId.slice(-8);
}
