/** JSON in the browser's storage. Where that is blocked or full, the page works without it. */
class JsonStorage {
  constructor(private readonly area: () => Storage) {}

  read<Value>(key: string): Value | null {
    try {
      return JSON.parse(this.area().getItem(key) ?? "null");
    } catch {
      return null;
    }
  }

  /** Returns whether the value was saved. Null removes the key. */
  write(key: string, value: unknown): boolean {
    try {
      if (value === null) this.area().removeItem(key);
      else this.area().setItem(key, JSON.stringify(value));
      return true;
    } catch (error) {
      console.warn(`${key} was not saved`, error);
      return false;
    }
  }

  keys(prefix: string): string[] {
    try {
      return Object.keys(this.area()).filter((key) => key.startsWith(prefix));
    } catch {
      return [];
    }
  }

  removeAll(prefix: string): void {
    for (const key of this.keys(prefix)) this.write(key, null);
  }
}

export const lasting = new JsonStorage(() => localStorage);
export const thisTab = new JsonStorage(() => sessionStorage);
