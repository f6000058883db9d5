// Texts that leave their figure or touch another, and whatever makes the page scroll sideways.
(() => {
  const faults = [];
  for (const figure of document.querySelectorAll("figure")) {
    const frame = figure.querySelector("svg").getBoundingClientRect();
    const texts = [...figure.querySelectorAll("text")].filter((text) => text.textContent.trim());
    const boxes = texts.map((text) => text.getBoundingClientRect());
    boxes.forEach((box, at) => {
      const name = `${figure.id}: '${texts[at].textContent}'`;
      const outside = Math.max(
        frame.left - box.left, box.right - frame.right, frame.top - box.top, box.bottom - frame.bottom
      );
      if (outside > 0.5) faults.push(`${name} is cut off`);
      boxes.slice(0, at).forEach((other, earlier) => {
        const across = Math.min(box.right, other.right) - Math.max(box.left, other.left);
        const down = Math.min(box.bottom, other.bottom) - Math.max(box.top, other.top);
        if (across > 1 && down > 2) faults.push(`${name} overlaps '${texts[earlier].textContent}'`);
      });
    });
  }
  document.querySelectorAll("details").forEach((details) => (details.open = true));
  for (const box of [document.documentElement, ...document.querySelectorAll(".scroll")]) {
    if (box.scrollWidth > box.clientWidth + 1) faults.push(`too wide: ${box.innerText.slice(0, 40)}`);
  }
  return faults;
})()
