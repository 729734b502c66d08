// What somebody has typed and not yet applied. It lasts as long as the tab, like the token, since it can hold secrets.
import { useState } from 'preact/hooks';

const KEY_PREFIX = 'paceline-draft:';

/** `name` is that of the job being edited, or empty for a new one. Setting undefined drops the draft. */
export function useDraft<Draft>(name: string): [Draft | undefined, (draft: Draft | undefined) => void] {
  const key = KEY_PREFIX + name;
  const [draft, setDraft] = useState<Draft | undefined>(
    () => (JSON.parse(sessionStorage.getItem(key) ?? 'null') as Draft | null) ?? undefined,
  );
  function keep(next: Draft | undefined): void {
    setDraft(next);
    sessionStorage.removeItem(key);
    try {
      if (next !== undefined) sessionStorage.setItem(key, JSON.stringify(next));
    } catch {
      // The browser's quota is several times the size of the largest job, so this text could not be applied anyway.
    }
  }
  return [draft, keep];
}
