/** An agent's name as a word in a sentence. */
export function agentName(name: string): string {
  return name.charAt(0).toUpperCase() + name.slice(1);
}
