import type { Block } from "../document.ts";
import { paragraph } from "./blocks.ts";

/** A row of cells. A cell that is missing is empty. */
export type Row = (string | undefined)[];

export interface SpanningCell {
  text: string;
  columns: number;
  rows: number;
}

const WIDEST_SPAN = 1000;
const MOST_TITLE_ROWS = 10;

/** Lays out merged cells. A cell's text is repeated down the rows that it spans, so that each row stands alone. */
export function layOut(rows: SpanningCell[][]): Row[] {
  const grid = rows.map((): Row => []);
  for (const [top, cells] of rows.entries()) {
    let left = 0;
    for (const cell of cells) {
      while (grid[top]?.[left] !== undefined) left++;
      const width = Math.min(Math.max(cell.columns, 1), WIDEST_SPAN);
      for (const row of grid.slice(top, top + Math.max(cell.rows, 1))) {
        for (let offset = 0; offset < width; offset++) row[left + offset] = offset === 0 ? cell.text : "";
      }
    }
  }
  return grid;
}

/** A grid as a table, without its empty rows and columns. Titles above the header become paragraphs. */
export function tableBlocks(grid: Row[]): Block[] {
  const rows = grid.filter((row) => filled(row).length > 0);
  const top = headerIndex(rows);
  const titles = rows.slice(0, top).map((row) => paragraph(filled(row).join(" ")));
  const [header, ...body] = withoutEmptyColumns(rows.slice(top));
  return header ? [...titles, { kind: "table", header, rows: body }] : [];
}

export function filled(row: Row): string[] {
  return row.filter((cell): cell is string => Boolean(cell?.trim()));
}

/** The header is the first row that is about as wide as the table. */
export function headerIndex(rows: Row[]): number {
  const widths = rows.slice(0, MOST_TITLE_ROWS * 2).map((row) => filled(row).length);
  const widest = Math.max(...widths);
  const index = widths.findIndex((width) => width > widest / 2);
  // The corner above a column of row names is often blank, which is no sign of a title.
  const blankCorner = widest === 2 && !rows[index - 1]?.[0]?.trim() && Boolean(rows[index]?.[0]?.trim());
  if (index > 0 && blankCorner) return index - 1;
  return index > 0 && index <= MOST_TITLE_ROWS && index < rows.length - 1 ? index : 0;
}

function withoutEmptyColumns(rows: Row[]): string[][] {
  const used = new Set<number>();
  for (const row of rows) {
    row.forEach((cell, column) => {
      if (cell?.trim()) used.add(column);
    });
  }
  const columns = [...used].sort((a, b) => a - b);
  return rows.map((row) => columns.map((column) => row[column] ?? ""));
}
