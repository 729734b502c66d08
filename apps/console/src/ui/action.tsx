// A button that changes something, after asking.
import type { Access } from '@paceline/api';
import { createContext, type ComponentChildren, type VNode } from 'preact';
import { useContext, useState } from 'preact/hooks';
import { Confirmation, type Question } from './confirmation.js';

export const AccessContext = createContext<Access>('read');
const AskContext = createContext<((question: Question) => void) | undefined>(undefined);

/** Holds the open dialog, which must outlive its button: a row can leave its list while the user reads or waits. */
export function Actions({ access, children }: { access: Access; children: ComponentChildren }): VNode {
  // As it was when the user asked: what is confirmed must not change while they read it.
  const [asked, setAsked] = useState<Question>();
  return (
    <AccessContext.Provider value={access}>
      <AskContext.Provider value={setAsked}>{children}</AskContext.Provider>
      {asked && <Confirmation {...asked} onClose={() => setAsked(undefined)} />}
    </AccessContext.Provider>
  );
}

interface ActionProps extends Question {
  /** Tells a screen reader which of several like buttons this is. */
  readonly name?: string;
  readonly isPrimary?: boolean;
  /** Why it cannot be done at present. */
  readonly obstacle?: string | undefined;
}

export function Action({ name, isPrimary, obstacle, ...question }: ActionProps): VNode {
  const ask = useContext(AskContext);
  const refusal = useContext(AccessContext) === 'admin' ? obstacle : 'This needs an admin token';
  return (
    <button
      type="button"
      class={[isPrimary && 'primary', question.isDangerous && 'danger'].filter(Boolean).join(' ')}
      disabled={refusal !== undefined}
      title={refusal}
      aria-label={name}
      aria-haspopup="dialog"
      onClick={() => ask?.(question)}
    >
      {question.label}
    </button>
  );
}
