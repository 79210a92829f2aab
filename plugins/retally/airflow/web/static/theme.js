// Follows the theme of the Airflow page around this one or, opened alone, the one that it saved.
// It is not a module, so that it runs before the first paint.
{
  const host = window.parent.document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)");

  const follow = () => {
    const themes = ["light", "dark"];
    const chosen = [...host.classList, localStorage.getItem("theme")];
    const theme = chosen.find((name) => themes.includes(name)) ?? themes[Number(system.matches)];
    document.documentElement.dataset.theme = theme;
    dispatchEvent(new Event("themechange"));
  };

  new MutationObserver(follow).observe(host, { attributeFilter: ["class"] });
  system.addEventListener("change", follow);
  addEventListener("storage", follow);
  follow();
}
