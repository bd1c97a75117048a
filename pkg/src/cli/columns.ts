// string-width takes 8 ms to load, so only the commands that print a table import this.
import stringWidth from "string-width";

/** Lines of aligned columns. Cells may be painted, and must already be printable. */
export function columns(rows: readonly (readonly string[])[]): string[] {
  const measured = new Map<string, number>();
  const widthOf = (cell: string): number => {
    const width = measured.get(cell) ?? stringWidth(cell);
    measured.set(cell, width);
    return width;
  };
  const widths: number[] = [];
  for (const row of rows) {
    row.forEach((cell, column) => (widths[column] = Math.max(widths[column] ?? 0, widthOf(cell))));
  }
  return rows.map((row) =>
    row
      .map((cell, column) => cell + " ".repeat((widths[column] ?? 0) - widthOf(cell)))
      .join("  ")
      .trimEnd(),
  );
}
