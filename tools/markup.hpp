// Building HTML and SVG, so that no text can become markup.
#pragma once

#include <initializer_list>
#include <string>
#include <utility>

#include "text.hpp"

namespace tool {

using Attributes = std::initializer_list<std::pair<const char*, std::string>>;

/// `children` is markup. The attributes' values are escaped.
inline std::string element(const std::string& name, Attributes attributes,
                           const std::string& children = {}) {
  std::string markup = '<' + name;
  for (const auto& [key, value] : attributes) {
    markup.append(" ").append(key).append("=\"").append(escapedForMarkup(value)).append("\"");
  }
  return markup + '>' + children + "</" + name + ">\n";
}

inline std::string textElement(const std::string& name, Attributes attributes,
                               const std::string& text) {
  return element(name, attributes, escapedForMarkup(text));
}

}  // namespace tool
