export const median = (values: number[]): number => {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1]! + sorted[sorted.length >> 1]!) / 2;
};

const whole = (value: number) => Math.round(value).toLocaleString("en-US");

/** The samples of each measurement, and the lines that report them. */
export class Figures {
  readonly #samples = new Map<string, number[]>();

  add(name: string, value: number): void {
    this.#samples.set(name, [...this.#samples.get(name) ?? [], value]);
  }

  async time<T>(name: string, action: () => Promise<T>): Promise<T> {
    // Earlier writes must not be charged to this command.
    await new Deno.Command("sync").output();
    const started = performance.now();
    const result = await action();
    this.add(name, performance.now() - started);
    return result;
  }

  median(name: string): number {
    return median(this.#samples.get(name) ?? [NaN]);
  }

  /** The median, with the least and the greatest sample. */
  spread(name: string): string {
    const values = this.#samples.get(name);
    if (!values) return "-";
    const range = values.length > 1
      ? ` (${whole(Math.min(...values))}-${whole(Math.max(...values))})`
      : "";
    return whole(median(values)) + range;
  }

  /** The spread of `name`, and how many times faster than `usual` it is. */
  against(name: string, usual: string): string {
    if (!this.#samples.has(name)) return "-";
    return `${this.spread(name)} **${(this.median(usual) / this.median(name)).toFixed(1)}x**`;
  }
}

export function markdownTable(header: string[], rows: string[][]): string {
  return [header, header.map(() => "---"), ...rows].map((row) => `| ${row.join(" | ")} |`).join(
    "\n",
  );
}
