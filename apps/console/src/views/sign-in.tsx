import type { ApiError } from '@paceline/api';
import type { VNode } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { api, token } from '../data/api.js';
import { refresh } from '../data/poll.js';
import { Notice } from '../ui/parts.js';

const REFUSED = 'The scheduler does not know that token.';

export function SignIn(): VNode {
  const field = useRef<HTMLInputElement>(null);
  const [problem, setProblem] = useState<string>();
  useLayoutEffect(() => field.current?.focus(), []);

  async function signIn(secret: string): Promise<void> {
    // A header cannot carry anything else.
    if (!/^[!-~]+$/.test(secret)) {
      setProblem('A token is ASCII, with no spaces.');
      return;
    }
    token.set(secret);
    const error = await api.call('getStatus').then(
      () => undefined,
      (failure: unknown) => failure as ApiError,
    );
    // The page itself deals with any other failure, such as that this is a standby.
    if (error?.code === 'unauthorized') {
      token.forget();
      setProblem(REFUSED);
    } else refresh();
  }

  return (
    <main class="sign-in">
      <form
        class="card"
        onSubmit={(event) => {
          event.preventDefault();
          void signIn(field.current?.value.trim() ?? '');
        }}
      >
        <h1 class="brand">
          <img src="icon.svg" alt="" width="32" height="32" /> Sign in to Paceline
        </h1>
        <label class="field">
          API token
          <input ref={field} type="password" autocomplete="off" required />
        </label>
        {problem !== undefined && <Notice tone="bad">{problem}</Notice>}
        <button class="primary">Sign in</button>
        <p class="faint">The token is kept until you sign out or close this tab.</p>
      </form>
    </main>
  );
}
